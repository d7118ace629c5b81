"""Seeded traffic of agents at work, modelled on how they behave and not on how they are judged."""
