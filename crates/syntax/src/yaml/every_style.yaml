# Every way of writing a value, with text that is not ASCII in front of the interesting parts.
defaults: &shared
  model: haiku # comment
  list: &items [one, 'two', "three", {four: [five]}]
états:
  plain: héllo wörld
    goes on here

    and here
  single: 'it''s 日本 after
    a fold'
  double: "tab\tquote\" \u00e9 slash\\ \x21 joined\
    \ word

    end"
  literal: |
    première ligne assez longue pour remplir le tampon 😀 <goto>NEXT</goto>
      indented

    # not a comment
  folded: >-
    é folded
    together

    apart
  numbered: |2
      deep first
    then not
  empty:
  nothing: |
  merged:
    <<: *shared
    model: opus
  aliased: *items
  tagged: !!str word
  ? explicit
  : value
  indentless:
  - a: 1
    b:
    - - nested
      - 'list'
  -
  - {é: "ü", k: , last: [pair: here], }
  "quoted key": |+
    kept

last: |
  no break follows
