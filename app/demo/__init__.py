"""A simulated shop, sent through the real pipeline and judged by the real jobs."""
