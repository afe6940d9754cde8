"""From images and regions to numbers. docs/features.md defines each of them."""
