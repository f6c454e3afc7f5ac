# A test input, with numbers from memory. It is no record of a paper.
parameters: {RD: {}, RDst: {}}
observables:
  babar_D: {value: 0.440 ± 0.058 ± 0.042, theory: RD}
  babar_Dst: {value: 0.332 ± 0.024 ± 0.018, theory: RDst}
correlations:
  total: [[1, -0.27], [-0.27, 1]]
