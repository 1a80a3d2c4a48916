"""The workbook that carries a contract's lines into the rebate centre."""
