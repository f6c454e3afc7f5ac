# A measurement with parameters and theory of its own.
# The numbers are made up. Put yours in, then run 'combiner check' on this file.
title: An amplitude and its phase, an example
experiment: Your experiment
reference: arXiv number or note
# The subsets that it belongs to, as in 'scan --by method'. Any names will do.
tags: {method: amplitude analysis}

# Parameters are shared by name with every other file. All their keys are optional.
# 'limits' are hard, and null is open; 'range' only says where to search and what to plot.
# To use those of the catalogue, add a line such as: uses: [b_to_dh]
parameters:
  amplitude: {start: 1, range: [0, 3], limits: [0, null], latex: '|A|'}
  phase: {unit: deg, start: 40, range: [-180, 180], latex: '\phi'}

# Names and functions for this file. Angles are degrees in numbers, but radians inside
# expressions: write 180*deg or pi.
define:
  rate(a): a**2

# The names of the errors, in the order in which they are printed below.
sources: [stat, syst]

observables:
  real_part:
    value: 0.92 ± 0.10 ± 0.03            # also +-, \pm, 0.92(10)(3), or (92 ± 10 ± 3)%
    theory: amplitude*cos(phase)
  rate:
    value: 1.44 +0.21 -0.19 ± 0.05
    theory: rate(amplitude)
  angle:
    value: (41 ± 6 ± 2)°                 # an angle is compared modulo 360
    theory: phase

# One matrix for each source, in full or as a triangle, or the name of a CSV file beside this one.
# A source without one is uncorrelated. With labels, the order of rows and columns is free.
correlations:
  stat: |
    real_part  1  0.3  -0.1
    rate          1     0
    angle               1
