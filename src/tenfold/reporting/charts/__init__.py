"""Charts as inline SVG, drawn by Matplotlib."""
