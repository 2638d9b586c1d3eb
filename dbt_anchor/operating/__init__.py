"""Looking at a warehouse and mending it: plan, status, undo, erase and prune."""
