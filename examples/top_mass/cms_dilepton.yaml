title: Top-quark mass, dilepton
experiment: CMS
reference: arXiv:1403.4427
tags: {channel: dilepton}
parameters: {m_top: {unit: GeV}}
observables:
  m_top:
    value: 172.50
    errors: {stat: 0.43, stdJES: 0.78, flavJES: 0.58, bJES: 0.76, MC: 0.06, Rad: 0.58, CR: 0.13, PDF: 0.09,
             DetMod: 0.18, btag: 0.09, LepPt: 0.14, BGMC: 0.05, Meth: 0.40, MHI: 0.11}
    theory: m_top
