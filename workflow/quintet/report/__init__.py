"""From tables and figures to pages and summaries."""
