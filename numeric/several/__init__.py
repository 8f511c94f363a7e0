"""Maps of several variables: communities in contact, and typed maps on a box or a simplex."""
