title: Top-quark mass, all jets
experiment: CMS
reference: arXiv:1403.4427
tags: {channel: all_jets}
parameters: {m_top: {unit: GeV}}
observables:
  m_top:
    value: 173.49
    errors: {stat: 0.69, stdJES: 0.78, flavJES: 0.58, bJES: 0.49, MC: 0.28, Rad: 0.33, CR: 0.15, PDF: 0.06,
             DetMod: 0.28, btag: 0.06, BGData: 0.13, Meth: 0.13, MHI: 0.06}
    theory: m_top
