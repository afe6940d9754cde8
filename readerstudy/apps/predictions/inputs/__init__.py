"""From a cohort's rows to what each kind of model takes."""
