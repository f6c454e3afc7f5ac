# A GLW measurement: B -> D h, with a self-conjugate final state of the D.
# The numbers are made up. Put yours in, then run 'combiner check' on this file.
title: B+ -> D K+ with D -> K K (GLW), an example
experiment: Your experiment
reference: arXiv number or note
# The subsets that it belongs to, as in 'scan --by parent'. 'combiner show world' lists the values in use.
tags: {method: ADS/GLW, parent: B+, B_decay: Dh, D_decay: hh}

# Brings in gamma, the hadronic parameters, and the rates with their charm-mixing terms.
uses: [b_to_dh]
# What other measurements must constrain. You are warned where none does.
needs: [r_B_Dpi, delta_B_Dpi, r_D_Kpi, delta_D_Kpi, x_D, y_D]

# The names of the errors, in the order in which they are printed below.
sources: [stat, syst]

# A_glw(B decay, D decay) is the charge asymmetry.
# R_glw(B decay, the B decay that normalises it, D decay, favoured D decay) is the double ratio.
#   B decays: DK, Dpi, DstK, Dstpi, DKst, DKst0, DKpipi, Dpipipi
#   D decays: CP_even, CP_odd, KK, pipi, pipipi0, KKpi0, pipipipi, KKpipi
observables:
  A_CP:
    value: (13.5 ± 3.0 ± 0.5)%           # also +-, \pm, or 0.135 +0.031 -0.029 ± 0.005
    theory: A_glw(DK, KK)
  R_CP:
    value: 0.96 ± 0.04 ± 0.02
    theory: R_glw(DK, Dpi, KK, Kpi)

# One matrix for each source, in full or as a triangle. A source without one is uncorrelated.
# With labels, the order of rows and columns is free.
correlations:
  stat: |
    A_CP  1     0.05
    R_CP  0.05  1
