# A test input, with numbers from memory. It is no record of a paper.
title: Standard Model
experiment: SM
parameters: {RD: {}, RDst: {}}
observables:
  D: {value: 0.298 ± 0.004, theory: RD}
  Dst: {value: 0.254 ± 0.005, theory: RDst}
