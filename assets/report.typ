// The pages of a report. Its contents arrive as JSON, so no user's text is ever read as markup.
#let report = json("report.json")
#let ink = report.inks.pairs().map(((name, hex)) => (name, rgb(hex))).to-dict()

#set document(title: report.title, date: none)
#set page(paper: "a4", margin: (x: 19mm, y: 20mm), footer: context align(
  center,
  text(8pt, ink.muted, counter(page).display("1 of 1", both: true)),
))
#set text(font: "DejaVu Sans", size: 9.5pt, fill: ink.text)
#set par(leading: 0.68em, spacing: 0.95em)
#show heading.where(level: 1): set text(17pt)
#show heading.where(level: 2): set text(11.5pt)
#show heading: set block(above: 1.5em, below: 0.8em)

// Text is a list of pieces: strings, and formulas as pictures that sit on the baseline.
#let words(pieces) = for piece in pieces {
  if type(piece) == str { piece } else { box(image(piece.file), baseline: piece.depth * 1pt) }
}

#let paragraph(part) = {
  let body = words(part.pieces)
  (
    title: heading(level: 1, body),
    heading: heading(level: 2, body),
    finding: par(text(11.5pt, body)),
    text: par(body),
    formula: pad(left: 10mm, y: 1mm, body),
    task: par(text(ink.accent, body)),
    caption: block(above: 0.5em, text(7.5pt, ink.muted, body)),
  ).at(part.role)
}

#let grid-of(part) = {
  set text(8.5pt)
  table(
    columns: part.widths.map(share => if share > 0 { share * 1fr } else { auto }),
    align: (x, _) => if x < part.text_columns { left } else { right },
    stroke: (_, y) => (bottom: if y == 0 { 0.6pt + ink.muted } else { 0.3pt + ink.border }),
    inset: (x: 5pt, y: 3.6pt),
    table.header(..part.rows.first().map(cell => text(ink.muted, words(cell)))),
    ..part.rows.slice(1).join(default: ()).map(words),
  )
}

#let show-part(part) = {
  if part.kind == "paragraph" { paragraph(part) }
  if part.kind == "table" { grid-of(part) }
  if part.kind == "picture" { block(sticky: part.is_sticky, image(part.file, width: 100%)) }
  if part.kind == "ruled" {
    for _ in range(part.count) { block(above: 7mm, line(length: 100%, stroke: 0.5pt + ink.faint)) }
  }
  if part.kind == "columns" {
    let cells = part.columns.map(parts => parts.map(show-part).join())
    grid(columns: (1fr,) * cells.len(), column-gutter: 8mm, ..cells)
  }
}

// A section stays on one page if it is short enough to.
#for section in report.sections {
  if section == () { pagebreak(weak: true) } else {
    let body = section.map(show-part).join()
    v(1.7em, weak: true)
    layout(page => {
      let is-long = measure(block(width: page.width, body)).height > 0.6 * page.height
      block(width: 100%, breakable: is-long, body)
    })
  }
}
