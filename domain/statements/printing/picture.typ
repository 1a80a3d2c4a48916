// A statement as one tall picture, which a phone shows without zooming.
#import "common.typ": *

#set text(font: "Noto Sans SC", size: 9.5pt, lang: "zh", fill: ink)
#set page(width: 100mm, height: auto, margin: 6mm, foreground: place(top + center, dy: 70mm, watermark(60pt)))

// Labels on the left and values on the right.
#let pairs(..cells) = grid(columns: (1fr, auto), column-gutter: 3mm, row-gutter: 2.4mm, align: (left, right), ..cells)
#let divider = block(spacing: 2.6mm, line(length: 100%, stroke: rule))

#grid(
  columns: (auto, 1fr),
  align: horizon,
  if sys.inputs.logo != "" { pad(right: 3mm, logo(24mm, 10mm)) },
  text(12pt, font: serif, fill: accent, wrapping(sheet.issuer)),
)
#block(spacing: 3mm, line(length: 100%, stroke: 1pt + accent))
#block(above: 4mm, grid(columns: (1fr, auto), align: horizon, text(17pt, font: serif, tracking: 3pt)[对账单], stamp))
#grid(
  columns: (auto, 1fr),
  column-gutter: 3mm,
  row-gutter: 2.4mm,
  align: horizon,
  quiet[客户名称], text(10.5pt, wrapping(sheet.customer)),
  quiet[客户编码], wrapping(sheet.code),
  quiet[对账期间], sheet.period,
  quiet[对账单号], sheet.number,
  quiet[出具日期], sheet.issued,
)

#block(width: 100%, fill: wash, radius: 1.5mm, inset: 4mm, stack(
  spacing: 3mm,
  quiet[期末应收],
  text(20pt, fill: accent)[¥ #sheet.closing],
  text(font: serif)[人民币#sheet.capitals],
  ..if sheet.in_credit != "" { (quiet(sheet.in_credit),) },
))
#pairs(..sheet.terms.flatten())
#divider
#quiet[期内收款中：实收金额 #sheet.cash，优惠 #sheet.waived]

#let aged = sheet.ageing.filter(((_, due)) => due != "")
#if aged != () {
  caption[期末应收的账龄]
  divider
  pairs(..aged.flatten())
}

#caption[往来明细]
#for row in sheet.rows {
  divider
  pairs(
    row.summary,
    if row.increase != "" { "+" + row.increase } else { "−" + row.decrease },
    quiet[#row.date #h(1.5mm) #wrapping(row.number)],
    quiet[余额 #row.balance],
  )
  if row.goods != () {
    block(above: 2.4mm, inset: (left: 3mm), quiet(grid(
      columns: (1fr, auto, auto),
      column-gutter: 3mm,
      row-gutter: 2mm,
      align: (left, right, right),
      ..row.goods.map(((item, quantity, price, amount)) => (
        wrapping(item),
        if price == "" { quantity } else { quantity + " × " + price },
        amount,
      )).flatten(),
    )))
  }
}
#divider
#if sheet.rows == () { quiet(sheet.no_movement) } else { pairs(text(fill: accent)[期末应收], text(fill: accent, sheet.closing)) }

#if sheet.account != () {
  caption[收款账户]
  divider
  sheet.account.join("\n")
}
#block(above: 5mm, quiet((..sheet.contact.map(wrapping), notes).join("\n")))
