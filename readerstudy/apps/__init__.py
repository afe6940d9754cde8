"""The Django apps. docs/architecture.md gives the order in which they may import each other."""
