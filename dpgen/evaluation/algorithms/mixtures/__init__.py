"""What ``bgm`` and ``gmm_bic`` do around scikit-learn's mixtures. These modules import it, so import them late."""
