title: B+ -> D K+ with D -> K K and pi pi (GLW)
experiment: CDF
reference: Phys. Rev. D 81, 031105
journal: PR D81 031105
doi: 10.1103/PhysRevD.81.031105
inspire: 835839
year: 2010
tags: {method: ADS/GLW, parent: B+, B_decay: Dh, D_decay: hh}
checked: no
notes: >
  Values and errors agree between the public repository silvest/GammaDDbar and the 2026 listings of the Particle Data
  Group; not checked against the paper. No correlations are given. R_CP is taken as the double ratio to B+ -> D pi+
  and to the favoured D -> K pi decay. The decay-time acceptance is taken as flat.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
uses: [b_to_dh]
needs: [r_B_Dpi, delta_B_Dpi, x_D, y_D, r_D_Kpi, delta_D_Kpi]
observables:
  A_CP_even:
    value: 0.39
    errors: {stat: 0.17, syst: 0.04}
    theory: A_glw(DK, CP_even)
    latex: 'A_{CP+}^{DK}'
    pdg: S041AY3
  R_CP_even:
    value: 1.30
    errors: {stat: 0.24, syst: 0.12}
    theory: R_glw(DK, Dpi, CP_even, Kpi)
    latex: 'R_{CP+}^{DK}'
    pdg: {id: S041C18, place: footnote}
