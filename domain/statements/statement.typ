// Every value in `sheet` is a finished string; pdf.py words them.
#let sheet = json(bytes(sys.inputs.sheet))

#let ink = rgb("#1c2530")
#let accent = rgb("#1d4f7c")
#let muted = rgb("#5f6b78")
#let rule = 0.4pt + rgb("#ccd4dc")
#let wash = rgb("#eef3f8")

#let quiet(body) = text(8pt, fill: muted, body)
// Lets a long code or name break anywhere, rather than run into the next column.
#let wrapping(words) = words.replace(regex("[!-~]{17,}"), run => run.text.clusters().join("\u{200b}"))

#set document(title: "对账单 " + sheet.number, author: sheet.issuer)
#set text(font: "Noto Sans SC", size: 9pt, lang: "zh", fill: ink)
#set page(
  paper: "a4",
  margin: (x: 16mm, top: 20mm, bottom: 20mm),
  header: context if here().page() > 1 { quiet[#wrapping(sheet.customer) #h(1fr) #sheet.period] },
  footer: context quiet[#sheet.number #h(1fr) 第 #here().page() 页，共 #counter(page).final().first() 页],
)

#grid(
  columns: (1fr, auto),
  column-gutter: 8mm,
  align: bottom,
  text(16pt, font: "Noto Serif SC", fill: accent, wrapping(sheet.issuer)),
  text(20pt, font: "Noto Serif SC", tracking: 4pt)[对账单],
)
#v(-1mm)
#line(length: 100%, stroke: 1.2pt + accent)
#v(1mm)
#grid(
  columns: (auto, 1fr, auto, auto),
  gutter: 3mm,
  align: (x, _) => bottom + if x == 3 { right } else { left },
  quiet[客户名称], text(11pt, wrapping(sheet.customer)), quiet[对账单号], sheet.number,
  quiet[客户编码], wrapping(sheet.code), quiet[对账期间], sheet.period,
  quiet[币种], [人民币（元）], quiet[出具日期], sheet.issued,
)
#v(3mm)

#table(
  columns: (1fr,) * 6,
  align: center,
  inset: (x: 1mm, y: 2.6mm),
  stroke: (x, y) => (top: if y != 1 { rule }, bottom: if y == 2 { rule }, x: rule),
  ..([期初应收], [＋ 期内销售], [－ 期内退货], [－ 期内收款], [＋ 期内退款], [＋ 前期调整]).map(label => table.cell(
    inset: (bottom: 0mm),
    quiet(label),
  )),
  ..(sheet.opening, sheet.sales, sheet.returns, sheet.received, sheet.refunds, sheet.adjustments).map(figure => text(
    if figure.len() > 14 { 8pt } else { 10.5pt },
    figure,
  )),
  table.cell(colspan: 6, fill: wash, inset: 4mm, grid(
    columns: (1fr, auto),
    column-gutter: 4mm,
    row-gutter: 2.5mm,
    align: (left + bottom, right + bottom),
    quiet[期末应收（大写）], quiet[＝ 期末应收],
    text(12pt, font: "Noto Serif SC")[人民币#sheet.capitals], text(16pt, fill: accent)[¥ #sheet.closing],
  )),
)
#v(-1mm)
#quiet[
  期内收款中，实收金额 #sheet.cash_received，优惠 #sheet.waived。#if sheet.in_credit [期末为负数，表示贵方在我方尚有余额。]
]
#v(2mm)

#let entry(row) = (
  table.hline(stroke: rule),
  ..(row.date, wrapping(row.number), table.cell(colspan: 4, row.summary), row.debit, row.credit, row.balance),
  ..row.goods.map(((item, ..numbers)) => (
    [],
    table.cell(colspan: 2, inset: (top: 0.4mm, left: 4mm), quiet(wrapping(item))),
    ..numbers.map(number => table.cell(inset: (top: 0.4mm), quiet(number))),
    table.cell(colspan: 3)[],
  )),
).flatten()

#set table.cell(breakable: false)
#table(
  columns: (auto, 36mm, 1fr, auto, auto, auto, auto, auto, auto),
  align: (x, _) => if x < 3 { left } else { right },
  inset: (x: 1.8mm, y: 1.8mm),
  stroke: none,
  fill: (_, y) => if y == 0 { accent },
  table.header(
    ..([日期], [单据编号 / 商品], [摘要], [数量], [单价], [金额], [应收增加], [应收减少], [应收余额]).map(label => table.cell(
      inset: (y: 2.4mm),
      text(8pt, fill: white, label),
    )),
  ),
  table.cell(colspan: 8)[期初应收], sheet.opening,
  ..sheet.rows.map(entry).flatten(),
  ..if sheet.rows == () { (table.hline(stroke: rule), table.cell(colspan: 9, align: center, quiet[本期没有往来])) },
  table.hline(stroke: 0.8pt + accent),
  table.cell(colspan: 6, fill: wash)[本期合计及期末应收],
  ..(sheet.debits, sheet.credits, sheet.closing).map(figure => table.cell(fill: wash, figure)),
)

#v(4mm)
#block(breakable: false)[
  #quiet[请核对以上往来。如有不符，请注明单据编号并与我方联系。本单出具后补记或更正的单据，列入下期的“前期调整”。]
  #v(2mm)
  #grid(
    columns: (1fr, 1fr),
    inset: 4mm,
    stroke: rule,
    [出具单位（盖章）#v(9mm) #quiet[经办人：#h(26mm) 日期：]],
    [客户确认（盖章）#h(4mm) □ 核对无误 #h(2mm) □ 有差异 #v(9mm) #quiet[经办人：#h(26mm) 日期：]],
  )
]
