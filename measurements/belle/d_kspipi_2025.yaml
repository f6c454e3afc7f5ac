title: Charm mixing from D0 -> KS pi pi, model-independent, 951/fb + 408/fb
experiment: Belle and Belle II
reference: Phys. Rev. D 111, 112011
journal: PR D111 112011
doi: 10.1103/7p5s-f9qp
inspire: 2843831
year: 2025
checked: no
notes: >
  Values and errors agree between the public repository tpajero/charm-fitter and the 2026 listings of the Particle
  Data Group; not checked against the paper. The former calls the correlation negligible. The Belle data were used
  before, in Phys. Rev. D 89, 091103.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
overlaps: [averages/hflav_d_mixing_2021]
uses: [charm]
observables:
  x:
    value: 0.004
    errors: {stat: 0.0017, syst: 0.0004}
    theory: x_D
    latex: 'x'
    pdg: {id: S032D, factor: 2.437e+12}
  y:
    value: 0.0029
    errors: {stat: 0.0014, syst: 0.0003}
    theory: y_D
    latex: 'y'
    pdg: {id: S032DT, factor: 2}
