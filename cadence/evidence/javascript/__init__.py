"""The front end for JavaScript and TypeScript. It alone reads their syntax trees."""
