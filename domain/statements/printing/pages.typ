// A statement on A4 pages.
#import "common.typ": *

#set document(title: "对账单 " + sheet.number, author: sheet.issuer)
#set text(font: "Noto Sans SC", size: 9pt, lang: "zh", fill: ink)
#set page(
  paper: "a4",
  margin: (x: 16mm, top: 20mm, bottom: 20mm),
  header: context if here().page() > 1 {
    quiet[#sheet.running_head #h(1fr) #sheet.period]
  },
  footer: context quiet[#sheet.number #h(1fr) 第 #here().page() 页，共 #counter(page).final().first() 页],
  foreground: watermark(96pt),
)

#grid(
  columns: (auto, 1fr, auto, auto),
  align: horizon,
  if sys.inputs.logo != "" { pad(right: 4mm, logo(36mm, 14mm)) },
  {
    text(15pt, font: serif, fill: accent, wrapping(sheet.issuer))
    if sheet.contact != () { block(above: 2.6mm, quiet(sheet.contact.map(wrapping).join("　"))) }
  },
  pad(x: 4mm, stamp),
  text(20pt, font: serif, tracking: 4pt)[对账单],
)
#v(-1mm)
#line(length: 100%, stroke: 1.2pt + accent)
#v(1mm)
#grid(
  columns: (auto, 1fr, auto, auto),
  gutter: 3mm,
  align: (x, _) => horizon + if x == 3 { right } else { left },
  quiet[客户名称], text(11pt, wrapping(sheet.customer)), quiet[对账单号], sheet.number,
  quiet[客户编码], wrapping(sheet.code), quiet[对账期间], sheet.period,
  quiet[币种], [人民币（元）], quiet[出具日期], sheet.issued,
)
#v(2mm)

#table(
  columns: (1fr,) * sheet.terms.len(),
  align: center + horizon,
  inset: (x: 1mm, y: 2.6mm),
  stroke: (x, y) => (top: if y != 1 { rule }, bottom: if y > 1 { rule }, x: rule),
  ..sheet.terms.map(((label, _)) => table.cell(inset: (bottom: 0mm), quiet(label))),
  ..sheet.terms.map(((_, figure)) => text(if figure.len() > 14 { 8pt } else { 10.5pt }, figure)),
  table.cell(colspan: sheet.terms.len(), inset: (x: 4mm, y: 2.2mm), align: left)[
    #quiet[期内收款中：实收金额] #sheet.cash #h(3mm) #quiet[优惠] #sheet.waived #h(1fr) #quiet(sheet.in_credit)
  ],
  table.cell(colspan: sheet.terms.len(), fill: wash, inset: 4mm, grid(
    columns: (1fr, auto),
    column-gutter: 4mm,
    row-gutter: 2.5mm,
    align: (left + bottom, right + bottom),
    quiet[期末应收（大写）], quiet[＝ 期末应收],
    text(12pt, font: serif)[人民币#sheet.capitals], text(16pt, fill: accent)[¥ #sheet.closing],
  )),
)

#if sheet.ageing != () {
  caption[期末应收的账龄]
  table(
    columns: (1fr,) * sheet.ageing.len(),
    align: center + horizon,
    inset: (x: 1mm, y: 2mm),
    stroke: rule,
    fill: (_, y) => if y == 0 { wash },
    ..sheet.ageing.map(((label, _)) => quiet(label)),
    ..sheet.ageing.map(((_, due)) => if due == "" { quiet[—] } else { text(if due.len() > 14 { 7pt } else { 9pt }, due) }),
  )
}

#let entry(row) = (
  table.hline(stroke: rule),
  ..(row.date, wrapping(row.number), table.cell(colspan: 4, row.summary), row.increase, row.decrease, row.balance),
  ..row.goods.map(((item, ..numbers)) => (
    [],
    table.cell(colspan: 2, inset: (top: 0.4mm, left: 4mm), quiet(wrapping(item))),
    ..numbers.map(number => table.cell(inset: (top: 0.4mm), quiet(number))),
    table.cell(colspan: 3)[],
  )),
).flatten()

// The six columns of figures fit their longest. Where these would leave the words no room, the table's type shrinks.
#let ems = sheet.longest.zip((2, 2, 2, 4, 4, 4)).map(((characters, heading)) => calc.max(characters * 0.52, heading))
#let size = calc.min(9pt, 144mm / (5.2 + 11.3 + ems.sum()))

#caption[往来明细]
#set table.cell(breakable: false)
#text(size, table(
  columns: (size * 5.2 + 3.6mm, size * 11.3, 1fr, ..ems.map(em => em * size + 3.6mm)),
  align: (x, _) => if x < 3 { left } else { right },
  inset: (x: 1.8mm, y: 1.8mm),
  stroke: none,
  fill: (_, y) => if y == 0 { accent },
  table.header(
    ..([日期], [单据编号 / 商品], [摘要], [数量], [单价], [金额], [应收增加], [应收减少], [应收余额]).map(label => table.cell(
      inset: (y: 2.4mm),
      text(0.89em, fill: white, label),
    )),
  ),
  table.cell(colspan: 8)[期初应收], sheet.opening,
  ..sheet.rows.map(entry).flatten(),
  ..if sheet.rows == () { (table.hline(stroke: rule), table.cell(colspan: 9, align: center, quiet(sheet.no_movement))) },
  table.hline(stroke: 0.8pt + accent),
  table.cell(colspan: 6, fill: wash)[本期合计及期末应收],
  ..sheet.totals.map(figure => table.cell(fill: wash, figure)),
))

#block(breakable: false)[
  #if sheet.account != () {
    caption[收款账户]
    sheet.account.map(part => box(part)).join(h(6mm, weak: true))
  }
  #block(above: 5mm, quiet(notes))
  #grid(
    columns: (1fr, 1fr),
    inset: 4mm,
    stroke: rule,
    [出具单位（盖章）#v(9mm) #quiet[经办人：#h(26mm) 日期：]],
    [客户确认（盖章）#h(4mm) □ 核对无误 #h(2mm) □ 有差异 #v(9mm) #quiet[经办人：#h(26mm) 日期：]],
  )
]
