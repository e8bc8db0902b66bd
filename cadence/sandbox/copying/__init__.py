"""The copy of the project in which runs take place: what is copied, and how it is put back."""
