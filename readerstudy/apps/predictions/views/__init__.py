"""The Models pages, which are for coordinators."""
