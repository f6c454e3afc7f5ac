title: B0 -> D-+ pi+-, time-dependent, fully reconstructed
experiment: Belle
reference: arXiv:hep-ex/0604013
journal: PR D73 092003
doi: 10.1103/PhysRevD.73.092003
inspire: 713982
year: 2006
tags: {method: time-dependent, parent: B0, B_decay: Dpi_B0}
checked: partly
notes: >
  Numbers as transcribed in the public repository silvest/GammaDDbar. They follow from the abstract's S+ = 0.031 and
  S- = 0.068 as a = -(S+ + S-)/2 and c = (S- - S+)/2. Doubt: the 2026 listings of the Particle Data Group give c the
  opposite sign, although the same two formulas yield their signs for D* pi. The D* pi result of the paper is left
  out, because those listings describe it as including partially reconstructed decays, which
  belle/b0_dstpi_partial_2011 uses too.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model, observables: [a_Dpi]}
  - {verdict: doubted, source: PDG 2026, by: model, notes: It has the opposite sign.}
uses: [b0_to_dpi]
needs: [gamma, beta]
observables:
  a_Dpi:
    value: -0.05
    errors: {stat: 0.021, syst: 0.012}
    theory: a_mixing(B0_Dpi)
    latex: 'a^{D\pi}'
    pdg: S042LD5
  c_Dpi:
    value: 0.019
    errors: {stat: 0.021, syst: 0.012}
    theory: c_mixing(B0_Dpi)
    latex: 'c^{D\pi}'
