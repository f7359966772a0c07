"""A saved model: its folder, its card and its graph, and answering rows with it."""
