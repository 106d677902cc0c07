site_name: errbound
site_description: Readable models with proven guarantees
strict: true

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  # The reader's own fonts, so that the site asks nothing of any other host.
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

extra:
  generator: false
extra_css: [site.css]
extra_javascript: [site.js]
hooks: [docs/site_hooks.py]
exclude_docs: |
  /site_hooks.py
  __pycache__/
  *.study.json

markdown_extensions:
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search:
      # A hyphen inside a word does not split it, so that max-size is one word.
      separator: '[\s,:;!=\[\]()"`/|]+|--+|\.(?!\d)'
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Tutorials:
      - From a table to a deployed model: tutorial-fit.md
      - From a table of prices to a query: tutorial-numbers.md
      - Sign off a model or an evaluation: tutorial-sign-off.md
      - A tour of the theory: tour.md
  - Tasks:
      - Fit a model: fit.md
      - Fit to a requirement: requests.md
      - Predict or check a number: numbers.md
      - Try freely, certify once: studies.md
      - Read and defend a model: reading-a-model.md
      - Ship and watch a model: shipping.md
      - Check and compare models: sign-off.md
      - Choose a threshold: scores.md
      - Bound a gap between subgroups: fairness.md
      - Check a language model: evaluations.md
      - Plan a sample size: bound-and-plan.md
      - Keep a guarantee valid: guarantees.md
      - When to use something else: alternatives.md
  - Mathematics:
      - How fit works: method.md
      - Bounds from training error: training-bounds.md
      - Capacity: capacity.md
      - Simulations: simulate.md
      - Theorems: theorems.md
      - Derivations: derivations.md
      - Misprints: misprints.md
  - Reference:
      - Glossary: glossary.md
      - Flags, keys and exit codes: reference.md
      - Python API: api.md
      - Python API for the theory:
          - Bounds and capacity: api-theory.md
          - api-lab.md
          - api-classes.md
          - api-learners.md
          - api-theorems.md
      - Input: input.md
      - Exports: exports.md
      - The model file: model-file.md
      - Example tables: examples/README.md
      - Benchmarks: benchmarks.md
      - Architecture: architecture.md
