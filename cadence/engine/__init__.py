"""One function per use case. Each returns typed results, and never prints or exits."""
