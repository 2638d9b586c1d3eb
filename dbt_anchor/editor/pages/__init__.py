"""One module for each page, and the frame that they share."""
