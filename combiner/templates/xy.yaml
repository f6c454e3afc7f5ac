# A Dalitz-plot (BPGGSZ) measurement of the Cartesian observables x± and y±.
# The numbers are made up. Put yours in, then run 'combiner check' on this file.
title: B+ -> D K+ with D -> KS pi pi (x and y), an example
experiment: Your experiment
reference: arXiv number or note
# The subsets that it belongs to, as in 'scan --by parent'. 'combiner show world' lists the values in use.
tags: {method: BPGGSZ, parent: B+, B_decay: Dh, D_decay: KShh}

# Brings in gamma and the hadronic parameters.
uses: [b_to_dh]

# The names of the errors, in the order in which they are printed below.
sources: [stat, syst, strong_phase]

# x_B(charge of the B, B decay) is r_B cos(delta_B ± gamma), and y_B the same with the sine.
#   B decays: DK, Dpi, DstK, Dstpi, DKst, DKst0, DKpipi, Dpipipi
observables:
  x_minus:
    value: (5.0 ± 2.0 ± 0.4 ± 0.3)e-2    # also +-, \pm, \times 10^{-2}, or +2.1 -1.9
    theory: x_B(-1, DK)
  y_minus:
    value: (8.0 ± 2.3 ± 0.4 ± 0.6)e-2
    theory: y_B(-1, DK)
  x_plus:
    value: (-9.5 ± 2.0 ± 0.4 ± 0.3)e-2
    theory: x_B(+1, DK)
  y_plus:
    value: (-2.0 ± 2.4 ± 0.4 ± 0.6)e-2
    theory: y_B(+1, DK)

# One matrix for each source, in full or as a triangle. A source without one is uncorrelated.
# Papers differ in their order of x and y: the labels decide, so copy them with the numbers.
correlations:
  stat: |
    x_minus  1  -0.12  0     0
    y_minus      1     0     0
    x_plus             1     0.10
    y_plus                   1
  syst:
    percent: true
    matrix: |
      x_minus  100  5    0    0
      y_minus       100  0    0
      x_plus             100  5
      y_plus                  100
