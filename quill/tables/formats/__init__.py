"""From a file in any format to tables whose cells are still text."""
