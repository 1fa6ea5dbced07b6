"""Trees of histories, for problems whose state is hidden: POMCP, POMCPOW, ISMCTS and determinisation."""
