"""What an operator needs beside the product: metrics, backups and erasure."""
