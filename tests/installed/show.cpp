// check-package compiles this against the installed header, and reads back what it shows.
#include <tensorloupe/show.h>

#include <Eigen/Core>
#include <opencv2/core.hpp>

int main() {
    const float values[] = {1, 2, 3, 4, 5, 6};
    tensorloupe::show(values, {2, 3}, "pointer");
    tensorloupe::show(values, {1}, "../up");
    tensorloupe::show(values, std::vector<int>{2}, "vector");
    tensorloupe::show(values, {std::size_t{1}, 2}, "sizes");

    cv::Mat picture(4, 4, CV_8UC3, cv::Scalar(10, 20, 30));
    tensorloupe::show(picture(cv::Rect(1, 1, 2, 1)), "mat");
    tensorloupe::show(cv::Mat::eye(2, 2, CV_32F) * 2, "expression");

    Eigen::Matrix<double, 2, 3> matrix;
    matrix << 1, 2, 3, 4, 5, 6;
    tensorloupe::show(matrix * 2, "eigen");
}
