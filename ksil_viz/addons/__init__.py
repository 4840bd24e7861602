"""Add-ons: the optional features of a card (a widget's display), one to a file.

Each `AddOn` declares settings, background work, and payloads: the data sent to the page (browser).
Of a result's clusterings, ``found`` has the user's splits, and ``merged`` their merges too.
"""
