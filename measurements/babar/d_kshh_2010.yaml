title: Charm mixing from D0 -> KS pi pi and KS K K, amplitude models
experiment: BaBar
reference: arXiv:1004.5053
journal: PRL 105 081803
doi: 10.1103/PhysRevLett.105.081803
inspire: 853279
year: 2010
checked: no
notes: >
  Values and errors agree between the public repository tpajero/charm-fitter, the public repository silvest/GammaDDbar
  and the 2026 listings of the Particle Data Group; not checked against the paper. The correlations are from the first
  and add up to 0.059, where the second has 0.0615. CP symmetry is assumed.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
overlaps: [averages/hflav_d_mixing_2021]
uses: [charm]
observables:
  x:
    value: 0.0016
    errors: {stat: 0.0023, syst: 0.0012, model: 0.0008}
    theory: x_D
    latex: 'x'
    pdg: {id: S032D, factor: 2.437e+12}
  y:
    value: 0.0057
    errors: {stat: 0.002, syst: 0.0013, model: 0.0007}
    theory: y_D
    latex: 'y'
    pdg: {id: S032DT, factor: 2}
correlations:
  stat:
    - [1, 0.035]
    - [1]
  syst:
    - [1, 0.16]
    - [1]
  model:
    - [1, -0.027]
    - [1]
