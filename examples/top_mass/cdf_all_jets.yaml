title: Top-quark mass, all jets
experiment: CDF
reference: arXiv:1403.4427
tags: {channel: all_jets}
parameters: {m_top: {unit: GeV}}
observables:
  m_top:
    value: 172.47
    errors: {stat: 1.43, iJES: 0.95, stdJES: 0.45, flavJES: 0.03, bJES: 0.15, MC: 0.49, Rad: 0.10, CR: 0.32,
             PDF: 0.19, btag: 0.10, BGData: 0.56, Meth: 0.38, MHI: 0.08}
    theory: m_top
