"""What the runs showed, as plain values. `runs` and `verdict` make them, and `checks` reads them."""
