"""The tools of a simulated server."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    typical_ms: float = 120
    typical_bytes: int = 1_500
    # Shares of calls.
    bad_args: float = 0.02
    errors: float = 0.02
    crashes: float = 0.002
    empties: float = 0.03
    privileged: bool = False


TOOLS = (
    Tool("search_orders", 300, 6_000, empties=0.15),
    Tool("get_order", 60),
    Tool("update_order", 180, 400, bad_args=0.06),
    Tool("search_customers", 250, 4_000, empties=0.1),
    Tool("get_customer", 50),
    Tool("list_invoices", 200, 9_000),
    Tool("get_invoice", 70),
    Tool("create_ticket", 220, 300, bad_args=0.05),
    Tool("list_tickets", 150, 7_000),
    Tool("search_docs", 500, 12_000, empties=0.1),
    Tool("run_report", 4_000, 40_000, errors=0.07),
    Tool("track_shipment", 900, errors=0.09),
    Tool("check_stock", 80, 200),
    Tool("send_message", 350, 100),
    Tool("export_customers", 6_000, 900_000, privileged=True),
    Tool("grant_access", 150, 100, privileged=True),
)
