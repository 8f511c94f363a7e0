"""Values that were computed apart from this package, from dense tables in floats."""

#: Smith's model with 3 meanings, 3 classes and noise 1/20. For each concentration and K: the
#: share of grammar 0 at the symmetric point, the spectral radius there, and the limits of that
#: share from equal shares with grammar 0 raised by a tenth, and from grammar 0 alone.
SMITH = {
    (1, 1): (0.1, 0.4278125, 0.1, 0.1),
    (1, 4): (0.073852180345, 0.891049360704, 0.073852180345, 0.073852180345),
    (1, 5): (0.071176850482, 0.993954755943, 0.071176850482, 0.281879108030),
    (1, 6): (0.068982956323, 1.086600905504, 0.599554491944, 0.599554491944),
    (1, 10): (0.063093784464, 1.387794198768, 0.918488006689, 0.918488006689),
    (40, 6): (0.038167861937, 0.939980717017, 0.038167861937, 0.038167861937),
    (40, 7): (0.038118908318, 1.021421631043, 0.360964956080, 0.360964956080),
    (40, 10): (0.038002341458, 1.234386445137, 0.834724292744, 0.834724292744),
}
BOOSTED = ["11/271", *["10/271"] * 26]

#: Gibson and Wexler's grammars at K = 128, after 30 generations: start, grammar and share.
WORD_ORDER = [(0, 1, 0.8604240), (0, 5, 0.0937032), (4, 1, 0.9954267)]
