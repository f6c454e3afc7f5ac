title: B+ -> D K+ with D -> pi pi pi0, amplitude model
experiment: BaBar
reference: arXiv:hep-ex/0703037
journal: PRL 99 251801
doi: 10.1103/PhysRevLett.99.251801
inspire: 747154
year: 2007
tags: {method: BPGGSZ, parent: B+, B_decay: Dh, D_decay: hhpi0}
checked: no
notes: >
  Numbers as transcribed in the public repository silvest/GammaDDbar, with no second source. rho and theta are the
  polar coordinates of x + i y about a point on the real axis. That point is taken as 2 F_plus - 1, as in that
  repository; the paper's own value was not seen. Its charge asymmetry is left out, since it draws on the same yields
  as rho.
audit:
  - {verdict: unconfirmed, by: model}
uses: [b_to_dh]
needs: [F_plus_pipipi0]
define:
  x_shifted(q): x_B(q, DK) - (2*F_plus_pipipi0 - 1)
  rho(q): sqrt(x_shifted(q)**2 + y_B(q, DK)**2)
  theta(q): pi + atan2(-y_B(q, DK), -x_shifted(q))
observables:
  rho_plus:
    value: 0.75
    errors: {stat: 0.11, syst: 0.04}
    theory: rho(+1)
    latex: '\rho_+'
  theta_plus:
    value: 147
    unit: deg
    errors: {stat: 23, syst: 1}
    theory: theta(+1)
    latex: '\theta_+'
  rho_minus:
    value: 0.72
    errors: {stat: 0.11, syst: 0.04}
    theory: rho(-1)
    latex: '\rho_-'
  theta_minus:
    value: 173
    unit: deg
    errors: {stat: 42, syst: 2}
    theory: theta(-1)
    latex: '\theta_-'
correlations:
  syst:
    - [1, 0, 0.14, 0]
    - [1, 0, 0]
    - [1, 0]
    - [1]
