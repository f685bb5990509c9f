"""The words for a tree's answers and conditions, shared by every form that people read."""
