"""The page where a coordinator draws outlines and needle tracks, and sees what models make of them."""
