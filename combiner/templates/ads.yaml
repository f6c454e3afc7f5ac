# An ADS measurement: B -> D h, with a final state that both D0 and anti-D0 reach.
# The numbers are made up. Put yours in, then run 'combiner check' on this file.
title: B+ -> D K+ with D -> K pi (ADS), an example
experiment: Your experiment
reference: arXiv number or note
# The subsets that it belongs to, as in 'scan --by parent'. 'combiner show world' lists the values in use.
tags: {method: ADS/GLW, parent: B+, B_decay: Dh, D_decay: hh}

# Brings in gamma, the hadronic parameters, and the rates with their charm-mixing terms.
uses: [b_to_dh]
# What other measurements must constrain. You are warned where none does.
needs: [r_D_Kpi, delta_D_Kpi, x_D, y_D]

# The names of the errors, in the order in which they are printed below.
sources: [stat, syst]

# R_pm(charge of the B, B decay, D decay) is the suppressed rate over the favoured one.
#   B decays: DK, Dpi, DstK, Dstpi, DKst, DKst0, DKpipi, Dpipipi
#   D decays: Kpi, Kpipi0, K3pi, KSKpi
# For a ratio over both charges and an asymmetry, write R_ads(DK, Kpi) and A_ads(DK, Kpi).
observables:
  R_minus:
    value: 0.0095 ± 0.0020 ± 0.0004      # also +-, \pm, +0.0021 -0.0019, or (9.5 ± 2.0 ± 0.4)e-3
    theory: R_pm(-1, DK, Kpi)
  R_plus:
    value: (2.50 +0.26 -0.24 ± 0.05)e-2
    theory: R_pm(+1, DK, Kpi)

# One matrix for each source, in full or as a triangle. A source without one is uncorrelated.
# With labels, the order of rows and columns is free.
correlations:
  stat: |
    R_minus  1     0.02
    R_plus   0.02  1
