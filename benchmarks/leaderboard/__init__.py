"""From results to ranked tables, in a terminal, Markdown, CSV and HTML."""
