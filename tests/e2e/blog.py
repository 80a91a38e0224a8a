"""A small Flask service with the noise of a real one, and tests that capture its responses."""

APP = '''
    import csv
    import io
    import secrets
    import sqlite3
    import time
    import uuid
    from datetime import date, datetime, timedelta, timezone
    from pathlib import Path

    from flask import Flask, render_template_string, request, send_file, session
    from PIL import Image, ImageDraw

    SCHEMA = """
        create table post (id integer primary key, title, views, created default current_timestamp);
        insert into post values (1, 'Hello', 30, '2024-01-02 03:04:05');
        insert into post values (2, 'Again', 70, '2024-02-03 04:05:06');
    """
    PAGE = """<h1>Posts of {{ user }}</h1>
    {% for post in posts %}<p>{{ post.title }}, {{ post.created }}</p>
    {% endfor %}<footer>As of {{ today }}</footer>
    """


    def create_app(database):
        app = Flask(__name__)
        app.secret_key = secrets.token_hex()
        db = sqlite3.connect(database)
        db.row_factory = sqlite3.Row
        db.executescript(SCHEMA)

        def posts():
            rows = db.execute("select * from post").fetchall()
            return [{**row, "created": datetime.fromisoformat(row["created"])} for row in rows]

        @app.post("/login")
        def login():
            session.permanent = True
            session["user"] = request.form["user"]
            return {"user": session["user"], "request_id": str(uuid.uuid4())}

        @app.post("/posts")
        def add():
            db.execute("insert into post (title, views) values (?, 0)", [request.form["title"]])
            return dict(db.execute("select * from post order by id desc").fetchone()), 201

        @app.get("/posts")
        def listed():
            began = time.perf_counter()
            found = [{**post, "created": post["created"].isoformat()} for post in posts()]
            took_ms = (time.perf_counter() - began) * 1000
            return {"posts": found, "tags": list({"other", "test"}), "took_ms": took_ms}

        @app.post("/share")
        def share():
            expires = datetime.now(timezone.utc) + timedelta(days=7)
            return {"link": f"/s/{secrets.token_urlsafe(16)}", "expires": expires.isoformat()}

        @app.get("/")
        def page():
            user = session.get("user")
            return render_template_string(PAGE, user=user, posts=posts(), today=date.today())

        @app.get("/posts.csv")
        def export():
            text = io.StringIO()
            csv.writer(text).writerows(post.values() for post in posts())
            return text.getvalue(), {"Content-Type": "text/csv"}

        @app.get("/views.png")
        def chart():
            image, data = Image.new("RGB", (100, 100), "white"), io.BytesIO()
            for post in posts():
                bar = (post["id"] * 30, 100 - post["views"], post["id"] * 30 + 20, 100)
                ImageDraw.Draw(image).rectangle(bar, fill="blue")
            image.save(data, "PNG")
            return send_file(io.BytesIO(data.getvalue()), "image/png")

        @app.get("/theme")
        def theme():
            return {"error": f"cannot read {Path(__file__).with_name('theme.css')}"}, 500

        return app
'''
TESTS = """
    from app import create_app


    def test_blog(behavior, tmp_path):
        client = create_app(tmp_path / "blog.db").test_client()
        behavior("login", client.post("/login", data={"user": "ada"}))
        behavior("add", client.post("/posts", data={"title": "New"}))
        behavior("posts", client.get("/posts"))
        behavior("share", client.post("/share"))
        behavior("page", client.get("/"))
        behavior("export", client.get("/posts.csv"))
        behavior("chart", client.get("/views.png"))
        behavior("theme", client.get("/theme"))
"""


def write_blog(project):
    project.write("app.py", APP)
    project.write("test_app.py", TESTS)
