// What the pages and the picture share. Every value in `sheet` is a finished string; typeset.py words them.
#let sheet = json(bytes(sys.inputs.sheet))

#let ink = rgb("#1c2530")
#let accent = rgb("#1d4f7c")
#let muted = rgb("#5f6b78")
#let warning = rgb("#b3261e")
#let rule = 0.4pt + rgb("#ccd4dc")
#let wash = rgb("#eef3f8")
#let serif = ("Noto Serif SC", "Noto Sans SC")

#let quiet(body) = text(0.89em, fill: muted, body)
#let caption(body) = block(sticky: true, above: 5mm, below: 2.2mm, text(10pt, fill: accent, body))

// Lets a long code or name break anywhere, rather than run into the next column. A zero-width space would do
// that too, but would come along when the code is copied or searched for.
#let long-run = regex("[!-~]{17,}")
#let wrapping(words) = if long-run not in words { words } else {
  show long-run: run => run.text.clusters().join(h(0.01pt))
  words
}

// Nothing, or the logo as large as fits.
#let logo(width, height) = if sys.inputs.logo != "" {
  let drawn = image.with(bytes(sys.inputs.logo), format: "svg")
  context {
    let size = measure(drawn(width: width))
    if size.height > height { drawn(height: height) } else { drawn(width: width) }
  }
}

#let stamp = if sheet.mark != "" {
  box(stroke: 0.8pt + warning, radius: 1mm, inset: (x: 2mm, y: 1.4mm), text(10pt, fill: warning, sheet.mark))
}
#let watermark(size) = if sheet.mark != "" {
  rotate(-30deg, text(size, tracking: size / 5, fill: warning.transparentize(90%), sheet.mark))
}

#let notes = (..sheet.notes, sys.inputs.rare).filter(note => note != "").map(wrapping).join("\n")
