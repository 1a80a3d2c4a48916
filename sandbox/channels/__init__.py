"""The ways to a customer: WeCom's group robots and mass-sends, Aliyun's SMS and a mail server."""
