title: Charm mixing from D0 -> pi pi pi0, amplitude model
experiment: BaBar
reference: arXiv:1604.00857
journal: PR D93 112014
doi: 10.1103/PhysRevD.93.112014
inspire: 1441203
year: 2016
checked: no
notes: >
  Values and errors agree between the public repository silvest/GammaDDbar and the 2026 listings of the Particle Data
  Group; not checked against the paper. The correlation is from the former. CP symmetry is assumed.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
overlaps: [averages/hflav_d_mixing_2021]
uses: [charm]
observables:
  x:
    value: 0.015
    errors: {stat: 0.012, syst: 0.006}
    theory: x_D
    latex: 'x'
    pdg: {id: S032D, factor: 2.437e+12}
  y:
    value: 0.002
    errors: {stat: 0.009, syst: 0.005}
    theory: y_D
    latex: 'y'
    pdg: {id: S032DT, factor: 2}
correlations:
  stat:
    - [1, -0.006]
    - [1]
  syst:
    - [1, -0.006]
    - [1]
