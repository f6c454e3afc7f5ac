"""Numbers, tables, pages and the style of figures. Nothing here knows a result."""
