# The cosine and sine of the strong-phase difference in Dalitz-plot bins, from a charm factory.
# The numbers are made up. Put yours in. One such file serves every analysis from 'combiner new bpggsz'.
title: c_i and s_i of D -> KS pi pi, an example
experiment: A charm factory
reference: arXiv number or note

tables:
  phases[bin]: |
    bin  c      c_stat  s      s_stat
    1    +0.70  0.02    +0.10  0.08
    2    +0.65  0.03    +0.40  0.11
    3    +0.05  0.05    +0.80  0.10
    4    -0.60  0.04    +0.70  0.12
    5    -0.95  0.02    +0.00  0.10
    6    -0.60  0.04    -0.60  0.12
    7    +0.05  0.05    -0.80  0.11
    8    +0.40  0.04    -0.45  0.10

parameters:
  '[x][i]_KSpipi for x in (c, s) for i in phases': {start: 'phases[i, x]', range: [-1, 1], latex: '[x]_[i]'}

# Their correlations go under 'correlations', in the order c1 to c8, s1 to s8.
observables:
  '[x][i] for x in (c, s) for i in phases':
    value: phases[i, x]
    errors: {stat: 'phases[i, [x]_stat]'}
    theory: '[x][i]_KSpipi'
    latex: '[x]_[i]'
