title: Top-quark mass, dilepton
experiment: CDF
reference: arXiv:1403.4427
tags: {channel: dilepton}
parameters: {m_top: {unit: GeV}}
observables:
  m_top:
    value: 170.28
    errors: {stat: 1.95, stdJES: 2.99, flavJES: 0.14, bJES: 0.33, MC: 0.36, Rad: 0.22, CR: 0.51, PDF: 0.31,
             LepPt: 0.27, BGMC: 0.24, BGData: 0.14, Meth: 0.12, MHI: 0.23}
    theory: m_top
